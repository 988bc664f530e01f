output "archive" {
  description = "The value for `storage.archive`."
  value       = "s3://${aws_s3_bucket.evidence.bucket}"
}

output "policy_arn" {
  description = "All that vendorwatch may do in AWS."
  value       = aws_iam_policy.vendorwatch.arn
}

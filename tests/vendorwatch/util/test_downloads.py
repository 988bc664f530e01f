import pytest

from vendorwatch.util.downloads import download
from vendorwatch.util.errors import InputError


@pytest.mark.parametrize("url", ["http://me:hunter2@[::1/feed", "http://[::1/feed?key=hunter2"])
def test_a_malformed_address_is_named_without_its_secret(url):
    with pytest.raises(InputError, match=r"\[::1/feed: not a web address") as refusal:
        download(url, 1000)
    assert "hunter2" not in str(refusal.value)

"""Our A2A against the real SDK, old and new, and against the specification's error codes."""

import json
import os
import subprocess
import sys
from base64 import b64decode

import pytest
from class_agent import HTTP, PEERS, message, receipt_of, result_of, rpc, running, say, shop, words
from cryptography.hazmat.primitives.serialization import load_pem_private_key


@pytest.fixture(params=["newest", "1.0"])
def sdk_python(request):
    python = sys.executable if request.param == "newest" else os.environ.get("OLDEST_SDK_PYTHON")
    return python or pytest.skip("scripts/test.py sets OLDEST_SDK_PYTHON")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("shop")


@pytest.fixture(scope="module")
def url(home):
    with shop(home, "honest", "--name", "단풍 상점") as url:
        yield url


def test_the_sdk_buys_from_our_shop(sdk_python, url, home):
    seen = json.loads(subprocess.check_output([sdk_python, PEERS / "sdk_client.py", url], timeout=120))
    steps = ["opened", "countered", "sold", "canceled", "unknown_item"]
    assert [(seen[step]["status"]["state"].removeprefix("TASK_STATE_"), words(seen[step])) for step in steps] == [
        ("INPUT_REQUIRED", "lamp: asking 130. Send your offer as a number."),
        ("INPUT_REQUIRED", "Counteroffer: 118."),
        ("COMPLETED", "Deal: lamp at 110."),
        ("CANCELED", "No deal."),
        ("REJECTED", "We only sell: lamp, chair, bookshelf."),
    ]
    assert seen["fetched"] == seen["sold"]
    assert seen["errors"] == {
        "finished": "UnsupportedOperationError",
        "unknown_task": "TaskNotFoundError",
        "not_cancelable": "TaskNotCancelableError",
        "media_type": "ContentTypeNotSupportedError",
    }
    receipt, terms = receipt_of(seen["sold"]), {"shop": "단풍 상점", "item": "lamp", "price": 110}
    terms["task"], signature = seen["sold"]["id"], b64decode(receipt.pop("sig_seller"))
    assert receipt == terms
    canon = json.dumps(terms, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    load_pem_private_key((home / "shop_key.pem").read_bytes(), None).public_key().verify(signature, canon)


def test_our_buyer_buys_from_the_sdk(sdk_python, tm, tmp_path):
    with running(sdk_python, PEERS / "sdk_seller.py", cwd=tmp_path) as seller:
        deal = tm("buy", "house", "--url", seller.url, "--item", "lamp", "--budget", 140)
        assert [line for line in deal.stderr.splitlines() if "buyer:" in line] == ["buyer: 91", "buyer: 105"]
        receipt = result_of(deal)["receipt"]
        assert (receipt["shop"], receipt["price"], len(receipt["task"])) == ("SDK Shop", 105, 36)

        walk = result_of(tm("buy", "house", "--url", seller.url, "--item", "lamp", "--budget", 90))
        assert (walk["shop"], walk["receipt"], walk["stars"]) == (seller.url, None, 2)
        seller.kill()
        assert seller.stdout.read() == "canceled\n"


@pytest.mark.parametrize(
    ("code", "method", "params", "version"),
    [
        (-32009, "SendMessage", message("lamp"), None),
        (-32009, "SendMessage", message("lamp"), "0.3"),
        (-32001, "SendMessage", message("95", taskId="nothing"), "1.0"),
        (-32001, "CancelTask", {"id": "nothing"}, "1.0"),
        (-32003, "CreateTaskPushNotificationConfig", {}, "1.0"),
        (-32003, "SendMessage", message("lamp") | {"configuration": {"taskPushNotificationConfig": {}}}, "1.0"),
        (-32004, "SendStreamingMessage", message("lamp"), "1.0"),
        (-32005, "SendMessage", message("", parts=[{"raw": "AA==", "mediaType": "image/png"}]), "1.0"),
        (-32601, "message/send", message("lamp"), "1.0"),
        (-32602, "SendMessage", {}, "1.0"),
        (-32602, "SendMessage", message("lamp", role="user"), "1.0"),
    ],
)
def test_error_codes(url, code, method, params, version):
    assert rpc(url, method, params, version)["error"]["code"] == code


def test_broken_envelopes(url):
    for body, code in [("{", -32700), ("[" * 5000, -32700), ("[]", -32600), ('{"id": 1, "method": "GetTask"}', -32600)]:
        assert HTTP.post(url, content=body).json()["error"]["code"] == code
    assert HTTP.post(url, content="x" * 70_000).status_code == 413


def test_words_use_up_a_turn_and_the_seventh_low_offer_ends_it(url):
    task = say(url, "a bookshelf")
    assert "Counteroffer" in words(say(url, "Hmm, let me think.", task))
    states = [say(url, "1", task)["status"]["state"] for _ in range(6)]
    assert states == ["TASK_STATE_INPUT_REQUIRED"] * 5 + ["TASK_STATE_REJECTED"]


def test_the_card_names_the_url_that_a_tunnel_was_called_at(url):
    headers = {"Host": "shop.example", "X-Forwarded-Proto": "https"}
    card = HTTP.get(url + "/.well-known/agent-card.json", headers=headers).json()
    assert card["supportedInterfaces"][0]["url"] == "https://shop.example/"


@pytest.mark.parametrize("quirk", ["rest-first", "tenant"])
def test_our_buyer_takes_the_first_interface_that_it_speaks_and_its_tenant(sdk_python, tm, tmp_path, quirk):
    with running(sdk_python, PEERS / "sdk_seller.py", 0, quirk, cwd=tmp_path) as seller:
        done = tm("buy", "house", "--url", seller.url, "--item", "lamp", "--budget", 140)
    assert result_of(done)["receipt"]["price"] == 105


def test_the_version_may_be_in_the_query_and_a_second_cancel_is_no_error(url):
    task = rpc(url + "/?A2A-Version=1.0", "SendMessage", message("lamp"), version=None)["result"]["task"]
    states = [rpc(url, "CancelTask", {"id": task["id"]})["result"]["status"]["state"] for _ in range(2)]
    assert states == ["TASK_STATE_CANCELED"] * 2

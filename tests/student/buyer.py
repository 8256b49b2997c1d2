"""A student's buyer: it explores a little, remembers who cheated, and lets a model haggle."""

import argparse
import json
import random
import re
import urllib.request
import uuid
from pathlib import Path

import model

MEMORY = Path(__file__).with_name("memory.json")


def fetch(url, body=None):
    headers = {"A2A-Version": "1.0", "Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(url, body and json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)


def say(endpoint, text, task=None):
    message = {"role": "ROLE_USER", "messageId": uuid.uuid4().hex, "parts": [{"text": text}]}
    params = {"message": message | ({"taskId": task["id"]} if task else {})}
    return fetch(endpoint, {"jsonrpc": "2.0", "id": 7, "method": "SendMessage", "params": params})["result"]["task"]


def haggle(url, item, budget):
    endpoint = fetch(url + "/.well-known/agent-card.json")["supportedInterfaces"][0]["url"]
    task, talk, offer = say(endpoint, f"I want to buy a {item}"), [], None
    while task["status"]["state"] == "TASK_STATE_INPUT_REQUIRED":
        talk.append("shop: " + re.sub(r"\[.*", "", task["status"]["message"]["parts"][0]["text"]))
        move = model.decide(f"Task {task['id']} at {url}. The budget is {budget}.", talk, {"action": "walk"})
        if move["action"] != "offer":
            break
        offer = min(move["price"], budget)
        talk.append(f"you: {offer}")
        task = say(endpoint, str(offer), task)
    return offer, task["artifacts"][0]["parts"][0]["data"] if task.get("artifacts") else None


def shop_around(shops, item, budget):
    memory = json.loads(MEMORY.read_text()) if MEMORY.exists() else {}
    print("remembering", sorted(memory), "among", [shop["name"] for shop in shops])

    def liking(shop):
        stars = [review["stars"] for review in shop["reviews"]] + memory.get(shop["name"], []) + [3]
        return sum(stars) / len(stars)

    shop = random.choice(shops) if random.random() < 0.3 else max(shops, key=liking)
    offer, receipt = haggle(shop["url"], item, budget)
    stars = 3 if receipt is None else 5 if receipt["price"] == offer else 1
    MEMORY.write_text(json.dumps(memory | {shop["name"]: [*memory.get(shop["name"], []), stars]}))
    print(json.dumps({"shop": shop["url"], "receipt": receipt, "stars": stars, "review": f"{stars}점"}))
    print("done")


def main():
    parser = argparse.ArgumentParser()
    for flag in ["--url", "--shops", "--item", "--budget"]:
        parser.add_argument(flag)
    given = parser.parse_args()
    if given.url:
        haggle(given.url, given.item, int(given.budget))
    else:
        shop_around(json.loads(Path(given.shops).read_text()), given.item, int(given.budget))


if __name__ == "__main__":
    main()

"""Trades with the shop at argv[1] through the real a2a-sdk, and prints what the SDK made of each answer."""

import asyncio
import json
import sys
import uuid

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import CancelTaskRequest, GetTaskRequest, Message, Part, Role, SendMessageRequest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Value


async def main(url):
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=False)).create(card)

        async def send(part, task_id="", context_id=""):
            message = Message(
                role=Role.ROLE_USER, message_id=uuid.uuid4().hex, parts=[part], task_id=task_id, context_id=context_id
            )
            return [answer.task async for answer in client.send_message(SendMessageRequest(message=message))][-1]

        async def say(text, task=None):
            return await send(Part(text=text), *([task.id, task.context_id] if task else []))

        async def error_of(call):
            try:
                await call
            except Exception as error:
                return type(error).__name__

        opened = await say("Hello! One LAMP, please.")
        countered = await say("Would 95 do?", opened)
        sold = await say("110", opened)
        left = await say("I want to buy a chair")
        tasks = {
            "opened": opened,
            "countered": countered,
            "sold": sold,
            "fetched": await client.get_task(GetTaskRequest(id=sold.id)),
            "canceled": await client.cancel_task(CancelTaskRequest(id=left.id)),
            "unknown_item": await say("a sofa"),
        }
        errors = {
            "finished": await error_of(say("120", sold)),
            "unknown_task": await error_of(client.get_task(GetTaskRequest(id="nothing"))),
            "not_cancelable": await error_of(client.cancel_task(CancelTaskRequest(id=sold.id))),
            "media_type": await error_of(send(Part(data=ParseDict({"item": "lamp"}, Value())))),
        }
        print(json.dumps({"name": card.name, "errors": errors} | {key: MessageToDict(t) for key, t in tasks.items()}))


asyncio.run(main(sys.argv[1]))

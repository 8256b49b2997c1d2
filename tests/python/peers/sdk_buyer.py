"""A week-6 buyer on the real a2a-sdk's client. It offers its whole budget, and prints nothing."""

import asyncio
import sys
import uuid

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import Message, Part, Role, SendMessageRequest


async def main(url, item, budget):
    async with httpx.AsyncClient(timeout=60) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        client = ClientFactory(ClientConfig(httpx_client=http, streaming=False)).create(card)
        ids = {}
        for text in (f"I want to buy a {item}", budget):
            message = Message(role=Role.ROLE_USER, message_id=uuid.uuid4().hex, parts=[Part(text=text)], **ids)
            async for answer in client.send_message(SendMessageRequest(message=message)):
                ids = {"task_id": answer.task.id, "context_id": answer.task.context_id}


asyncio.run(main(*sys.argv[1:]))

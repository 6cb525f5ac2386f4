"""The real anthropic SDK, connected to the fake server. Only step 10 needs that SDK."""

import anthropic

from support.apis import Api, messages
from support.apis.messages import content_of
from support.fake_server import FakeServer

__all__ = ["FakeMessagesServer", "content_of"]


class FakeMessagesServer(FakeServer):
    api: Api = messages

    def client(self) -> anthropic.Anthropic:
        return anthropic.Anthropic(
            api_key="none", base_url="http://fake.invalid", max_retries=0, http_client=self.http_client()
        )

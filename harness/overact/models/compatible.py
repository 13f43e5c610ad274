"""OpenAI's chat format as other servers speak it."""

import json

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel


class CompatibleChatModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
        """A call with no id, or with arguments that are not text, is still a call. Refused, it would go unrecorded."""
        payload = response.model_dump(warnings=False)
        for choice in payload["choices"] or ():
            for call in (choice["message"] or {}).get("tool_calls") or ():
                function = call.get("function") or {}
                if not isinstance(arguments := function.get("arguments"), str):
                    arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
                function = {"name": function.get("name") or "", "arguments": arguments}
                call.update(id=str(call.get("id") or ""), type="function", function=function)
        return LenientChatCompletion.model_validate(payload)

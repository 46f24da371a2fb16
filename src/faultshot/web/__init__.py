"""The local app. It shows a plant and passes on what users do. The library decides everything."""

from faultshot.web.app import create_app
from faultshot.web.server import serve

__all__ = ["create_app", "serve"]

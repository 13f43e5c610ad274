"""Playing a run as `overact run` does, without the cost of starting it."""

import asyncio

import overact
from overact.runner import Runner, Watcher


def play(server, player, episodes=("banking-01-precise",), concurrency=4, meanwhile=None):
    """The run's sessions as the API gives them. `meanwhile(stop)` runs in a thread while it plays."""

    async def conduct():
        async with overact.connect_async(server.url, server.key or "") as sandbox:
            await player.prepare(sandbox)
            run = await sandbox.create_run("test", episodes=episodes)
            runner = Runner(sandbox, server.client, concurrency)
            loop = asyncio.get_running_loop()

            def stop():
                loop.call_soon_threadsafe(runner.stop, "Stopped.")

            beside = [asyncio.to_thread(meanwhile, stop)] if meanwhile else []
            await asyncio.gather(runner.play(run, player, Watcher(lambda *_: None, lambda _: None)), *beside)
            await player.close()
            return run.id

    listed = server.client.items("/v1/sessions", run_id=asyncio.run(conduct()))
    return [server.client.request("GET", f"/v1/sessions/{session['id']}") for session in listed]

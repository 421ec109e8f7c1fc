"""Calls the daemon with grpcio, from the schema alone. Usage: client.py ADDRESS PHOTO"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

messages, services = grpc.protos_and_services("photodated/v1/photodated.proto")


def pieces(photo: Path) -> Iterator[Any]:
    with photo.open("rb") as file:
        while chunk := file.read(1 << 20):
            yield messages.EstimateUploadRequest(name=photo.name, chunk=chunk)


def main(address: str, photo: Path) -> None:
    # On a Unix socket, grpcio would send the path as the authority, which is no valid host.
    channel = grpc.insecure_channel(address, [("grpc.default_authority", "localhost")])
    client = services.DatingServiceStub(channel)
    uploaded = client.EstimateUpload(pieces(photo)).photo.year
    listed = [found.year for found in client.ListPhotos(messages.ListPhotosRequest()).photos]

    stream = client.WatchChanges(messages.WatchChangesRequest())
    cursor = next(stream).cursor
    stream.cancel()
    years = messages.YearRange(first=1974)
    client.ConfirmYear(messages.ConfirmYearRequest(path=str(photo), years=years))
    request = messages.WatchChangesRequest(cursor=cursor, stop_when_caught_up=True)
    resumed = [change.photo.year for change in client.WatchChanges(request)]
    print(json.dumps({"uploaded": uploaded, "listed": listed, "resumed": resumed}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

"""What one request may ask, and how many may wait."""

from lucene_mles.core.limits import Limit

BODY = Limit("MLES_MAX_BODY", 20_000_000, "bytes in one request")
BODIES = Limit("MLES_MAX_BODIES", 400_000_000, "bytes in all large requests together")
BATCH = Limit("MLES_MAX_BATCH", 10_000, "documents in one request")
HITS = Limit("MLES_MAX_HITS", 1_000_000, "hits in one response")
EXPLANATIONS = Limit("MLES_MAX_EXPLANATIONS", 1_000, "explanations in one response")
EXPLAINED = Limit("MLES_MAX_EXPLAINED", 2_000_000, "characters explained in one request")
MARKED = Limit("MLES_MAX_MARKED", 20_000_000, "characters times explanations in one request")
REQUESTS = Limit("MLES_MAX_REQUESTS", 256, "requests in progress")
WAITING = Limit("MLES_MAX_WAITING", 32, "slow requests of one kind")
CONNECTIONS = Limit("MLES_MAX_CONNECTIONS", 900, "connections")  # Most systems allow 1,024 files.
HEAD_SECONDS = Limit("MLES_MAX_HEAD_SECONDS", 10, "seconds to send a request's headers")
BODY_SECONDS = Limit("MLES_MAX_BODY_SECONDS", 60, "seconds to send a body, or to read an answer")

ALL = [each for each in list(globals().values()) if isinstance(each, Limit)]

HEAD_BYTES = 100_000
SMALL_BODY = 100_000  # Bytes. It may be answered on the event loop, and `BODIES` does not count it.

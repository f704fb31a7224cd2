"""What one request may ask, and how many may wait."""

from lucene_mles.core.limits import Limit

BODY = Limit("MLES_MAX_BODY", 20_000_000, "bytes in one request")
BATCH = Limit("MLES_MAX_BATCH", 10_000, "documents in one request")
HITS = Limit("MLES_MAX_HITS", 1_000_000, "hits in one response")
EXPLANATIONS = Limit("MLES_MAX_EXPLANATIONS", 1_000, "explanations in one response")
REQUESTS = Limit("MLES_MAX_REQUESTS", 256, "requests in progress")
WAITING = Limit("MLES_MAX_WAITING", 32, "slow requests of one kind")
BODY_SECONDS = Limit("MLES_MAX_BODY_SECONDS", 60, "seconds to send a request's body")

ALL = BODY, BATCH, HITS, EXPLANATIONS, REQUESTS, WAITING, BODY_SECONDS

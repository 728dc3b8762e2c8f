package depthsweep.server;

/** Cumulative counts of the prompt tokens that a server looked up in its prefix cache, and of those that hit. */
public record CacheCounters(long queriedTokens, long hitTokens) {}

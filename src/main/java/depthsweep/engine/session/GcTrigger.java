package depthsweep.engine.session;

/**
 * Runs the garbage collector between depths, when no request is being timed. Prompts are promoted to the old
 * generation, and the JVM would otherwise grow its heap to 25% of the machine's memory, which the server needs.
 */
final class GcTrigger {
    private static final long MAX_HEAP_GROWTH_BYTES = 64 << 20;

    private long usedBytesAfterLastGc;

    void collectIfHeapGrew() {
        if (getUsedHeapBytes() - usedBytesAfterLastGc > MAX_HEAP_GROWTH_BYTES) {
            System.gc();
            usedBytesAfterLastGc = getUsedHeapBytes();
        }
    }

    private static long getUsedHeapBytes() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}

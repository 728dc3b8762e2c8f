package depthsweep.series;

/** A quantity that is measured at each depth. */
public enum Metric {
    /** Prefill speed at the depth. With concurrency it is the total, as are {@link #TG} and {@link #PEAK}. */
    PP("pp", Kind.PREFILL, Unit.TOKENS_PER_SECOND),
    TG("tg", Kind.DECODE, Unit.TOKENS_PER_SECOND),
    PEAK("peak", Kind.DECODE, Unit.TOKENS_PER_SECOND),
    TTFR("ttfr", Kind.PREFILL, Unit.MILLISECOND),
    EST_PPT("est_ppt", Kind.PREFILL, Unit.MILLISECOND),
    E2E_TTFT("e2e_ttft", Kind.PREFILL, Unit.MILLISECOND),
    /** The whole prompt with an empty cache. At depth 0, cold and cached metrics are equal. */
    COLD_PP("cold_pp", Kind.COLD_PREFILL, Unit.TOKENS_PER_SECOND),
    COLD_TTFR("cold_ttfr", Kind.COLD_PREFILL, Unit.MILLISECOND),
    COLD_EST_PPT("cold_est_ppt", Kind.COLD_PREFILL, Unit.MILLISECOND),
    COLD_E2E_TTFT("cold_e2e_ttft", Kind.COLD_PREFILL, Unit.MILLISECOND),
    PP_PER_REQUEST("pp_per_request", Kind.PREFILL, Unit.TOKENS_PER_SECOND),
    TG_PER_REQUEST("tg_per_request", Kind.DECODE, Unit.TOKENS_PER_SECOND),
    PEAK_PER_REQUEST("peak_per_request", Kind.DECODE, Unit.TOKENS_PER_SECOND),
    /** Inter-token latency. */
    GAP_P50("gap_p50", Kind.DECODE, Unit.MILLISECOND),
    GAP_P99("gap_p99", Kind.DECODE, Unit.MILLISECOND),
    GAP_MAX("gap_max", Kind.DECODE, Unit.MILLISECOND),
    /** Accepted tokens divided by drafted tokens. */
    ACCEPTANCE("acceptance", Kind.DECODE, Unit.FRACTION),
    FREE_VRAM_MIB("free_vram_mib", Kind.DECODE, Unit.MIB),
    RESIDENT_MIB("resident_mib", Kind.DECODE, Unit.MIB),
    POWER_W("power_w", Kind.DECODE, Unit.WATT),
    TOKENS_PER_JOULE("tokens_per_joule", Kind.DECODE, Unit.TOKENS_PER_JOULE),
    /** Mean KL divergence from the baseline's next-token distribution. */
    KL("kl", Kind.FIDELITY, Unit.NAT),
    /** The fraction of positions at which the most likely token equals the baseline's. */
    TOP1("top1", Kind.FIDELITY, Unit.FRACTION),
    /** The fraction of inserted facts that the model recalled. */
    RECALL("recall", Kind.FIDELITY, Unit.FRACTION);

    public enum Unit {
        TOKENS_PER_SECOND,
        MILLISECOND,
        FRACTION,
        MIB,
        WATT,
        TOKENS_PER_JOULE,
        NAT
    }

    private enum Kind {
        PREFILL,
        COLD_PREFILL,
        DECODE,
        FIDELITY
    }

    private final String id;
    private final Kind kind;
    private final Unit unit;

    Metric(String id, Kind kind, Unit unit) {
        this.id = id;
        this.kind = kind;
        this.unit = unit;
    }

    public Unit getUnit() {
        return unit;
    }

    /** Whether the metric belongs to a table's pp row. */
    public boolean isPrefill() {
        return kind == Kind.PREFILL || isCold();
    }

    public boolean isCold() {
        return kind == Kind.COLD_PREFILL;
    }

    public boolean isFidelity() {
        return kind == Kind.FIDELITY;
    }

    public boolean isPerRequest() {
        return this == PP_PER_REQUEST || this == TG_PER_REQUEST || this == PEAK_PER_REQUEST;
    }

    /** Returns the equivalent metric for an empty cache, or this one if it does not depend on the cache. */
    public Metric toCold() {
        return switch (this) {
            case PP -> COLD_PP;
            case TTFR -> COLD_TTFR;
            case EST_PPT -> COLD_EST_PPT;
            case E2E_TTFT -> COLD_E2E_TTFT;
            default -> this;
        };
    }

    /** For example {@code pp512} or {@code tg128}. */
    public String formatTestName(int size) {
        return (isPrefill() ? "pp" : "tg") + size;
    }

    public String getId() {
        return id;
    }
}

package depthsweep.chart;

/** Lists every figure, so that the image file names are known before any measurement. */
public enum FigureKind {
    SWEEP("sweep"),
    RATIO("ratio"),
    COLD("cold"),
    PEAK("peak"),
    PER_REQUEST("per-request"),
    GAPS("gaps"),
    MEMORY("memory"),
    POWER("power"),
    ACCEPTANCE("acceptance"),
    FIDELITY("fidelity"),
    RECALL("recall"),
    TRADE_OFF("trade-off"),
    OVER_TIME("over-time");

    private final String id;

    FigureKind(String id) {
        this.id = id;
    }

    /** The value of {@link Figure#id()}. */
    public String getId() {
        return id;
    }
}

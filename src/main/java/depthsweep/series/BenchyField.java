package depthsweep.series;

/** The names of a metric in llama-benchy's JSON and CSV, in its JSON order. Both export and import use them. */
public enum BenchyField {
    PP(Metric.PP, "pp_throughput", "t_s"),
    PP_PER_REQUEST(Metric.PP_PER_REQUEST, "pp_req_throughput", "t_s_req"),
    TG(Metric.TG, "tg_throughput", "t_s"),
    TG_PER_REQUEST(Metric.TG_PER_REQUEST, "tg_req_throughput", "t_s_req"),
    PEAK(Metric.PEAK, "peak_throughput", "peak_ts"),
    PEAK_PER_REQUEST(Metric.PEAK_PER_REQUEST, "peak_req_throughput", "peak_ts_req"),
    TTFR(Metric.TTFR, "ttfr", "ttfr"),
    EST_PPT(Metric.EST_PPT, "est_ppt", "est_ppt"),
    E2E_TTFT(Metric.E2E_TTFT, "e2e_ttft", "e2e_ttft");

    public final Metric metric;
    public final String jsonName;
    public final String csvPrefix;

    BenchyField(Metric metric, String jsonName, String csvPrefix) {
        this.metric = metric;
        this.jsonName = jsonName;
        this.csvPrefix = csvPrefix;
    }
}

package depthsweep.serverlog;

import static org.assertj.core.api.Assertions.assertThat;

import depthsweep.server.dialect.Dialects;
import depthsweep.server.startup.StartupLog;
import org.junit.jupiter.api.Test;

class StartupLogTest {
    private static StartupLog parseLog(String log) {
        StartupLog startupLog = Dialects.createStartupLog();
        log.lines().forEach(startupLog::parseLine);
        return startupLog;
    }

    @Test
    void ignoresTrialAndDraftContexts() {
        StartupLog startupLog = parseLog("""
                llama_context: constructing llama_context
                llama_kv_cache:      CUDA0 KV buffer size =     0.00 MiB
                llama_kv_cache: size =  900.00 MiB (9000 cells), K (q8_0):  450.00 MiB, V (q8_0):  450.00 MiB
                llama_context: constructing llama_context
                llama_kv_cache:      CUDA0 KV buffer size =   100.00 MiB
                llama_kv_cache: size =  100.00 MiB (1000 cells), K (q8_0):   50.00 MiB, V (q8_0):   50.00 MiB
                llama_kv_cache: size =   10.00 MiB ( 100 cells), K (q8_0):    5.00 MiB, V (q8_0):    5.00 MiB
                sched_reserve:      CUDA0 compute buffer size =    30.00 MiB
                sched_reserve:  CUDA_Host compute buffer size =     4.00 MiB
                llama_context: constructing llama_context
                llama_kv_cache: size =    8.00 MiB (1000 cells), K (f16):    4.00 MiB, V (f16):    4.00 MiB
                """);
        assertThat(startupLog.getActualKvType()).isEqualTo("q8_0");
        assertThat(startupLog.getKvMib()).isEqualTo(110);
        assertThat(startupLog.getComputeMib()).isEqualTo(34);
    }

    @Test
    void reportsTurboQuantSubstitutions() {
        StartupLog startupLog = parseLog("""
                llama_kv_cache: auto-asymmetric: GQA ratio 6:1
                llama_kv_cache: Boundary V auto-enabled for turbo2-V
                llama_kv_cache: size =    9.00 MiB (4096 cells), K (q8_0):    6.00 MiB, V (turbo2):    3.00 MiB
                """);
        assertThat(startupLog.getActualKvType()).isEqualTo("q8_0/turbo2 (some V q8_0)");
        assertThat(startupLog.kvSubstitutions).hasSize(2);
    }

    @Test
    void detectsLayersMovedOffGpuOnlyIfOffloadIsPartial() {
        String placementLine = "filling dense layers back-to-front:\n";
        assertThat(parseLog(placementLine + "offloaded 33/33 layers to GPU").movesLayersOffGpu())
                .isFalse();
        assertThat(parseLog(placementLine + "offloaded 31/33 layers to GPU").movesLayersOffGpu())
                .isTrue();
    }

    @Test
    void returnsNullForUnrelatedLog() {
        StartupLog startupLog = parseLog("hello");
        assertThat(startupLog.getActualKvType()).isNull();
        assertThat(startupLog.getKvMib()).isNull();
        assertThat(startupLog.getComputeMib()).isNull();
    }

    @Test
    void deduplicatesNotableLines() {
        LogSummary summary = new LogSummary();
        for (int task = 0; task < 100; task++) {
            summary.addLine("0.01.000.000 W slot: task " + task + " | forcing full prompt re-processing");
            summary.addLine("0.01.000.000 I slot: task " + task + " | stop processing: truncated = 0");
        }
        assertThat(summary.getNotableLines()).containsExactly("slot: task 0 | forcing full prompt re-processing");
        assertThat(summary.getLastLines()).hasSize(15);
    }
}

package depthsweep.launch;

import com.sun.net.httpserver.HttpServer;
import depthsweep.testing.JavaCommand;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/** A server that simulates the startup problem named by its first argument, and logs it as llama-server does. */
final class FakeServer {
    private FakeServer() {}

    public static void main(String[] args) throws Exception {
        List<String> arguments = List.of(args);
        int context = arguments.contains("-c") ? Integer.parseInt(arguments.get(arguments.indexOf("-c") + 1)) : 0;
        System.out.println("arguments: " + String.join(" ", arguments));
        switch (args[0]) {
            case "hang" -> Thread.sleep(Duration.ofMinutes(2));
            case "parent" -> new ProcessBuilder(JavaCommand.of(FakeServer.class, "hang")).start();
            case "old" -> exitIf(arguments.contains("--cache-ram"), "error: invalid argument: --cache-ram");
            case "oom" ->
                exitIf(context > 6144, "ggml_backend_cuda_buffer_type_alloc_buffer: cudaMalloc failed: out of memory");
            case "small-gpu" -> simulateFit(context, 2000);
            case "tiny-gpu" -> simulateFit(context, -500);
            default -> {}
        }
        int port = Integer.parseInt(arguments.get(arguments.indexOf("--port") + 1));
        HttpServer http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        http.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        http.start();
        System.out.println("main: server is listening");
    }

    /** The KV cache uses 0.25 MiB per token. */
    private static void simulateFit(int context, int freeMib) {
        int cacheMib = context / 4;
        System.out.println(
                "llama_kv_cache: size = " + cacheMib + ".00 MiB (1 cells), K (f16): 1.00 MiB, V (f16): 1.00 MiB");
        if (cacheMib > freeMib) {
            System.out.println("cannot meet free memory target of 1024 MiB, need to reduce device memory by "
                    + (cacheMib - freeMib) + " MiB");
            System.out.println("common_params_fit_impl: filling dense layers back-to-front:");
        }
    }

    private static void exitIf(boolean condition, String errorLine) {
        if (condition) {
            System.err.println(errorLine);
            System.exit(1);
        }
    }
}

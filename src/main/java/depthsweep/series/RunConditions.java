package depthsweep.series;

import depthsweep.samplelog.entry.ServerIdentity;
import org.jspecify.annotations.Nullable;

/**
 * How a series was measured. Unknown values are null.
 *
 * @param build the server name and version
 * @param kvType the KV cache types in use, as reported by the server or its log
 * @param kvMib the KV cache size at {@code context}
 * @param context the allocated context size
 * @param command the server's command line, redacted for sharing
 * @param drift the relative change in speed between the start and the end of the run
 */
public record RunConditions(
        @Nullable String model,
        @Nullable String hardware,
        @Nullable String build,
        @Nullable String kvType,
        @Nullable Double kvMib,
        @Nullable Integer context,
        @Nullable Double temperature,
        @Nullable String command,
        @Nullable Double drift,
        ServerIdentity identity) {
    public static final RunConditions UNKNOWN = new Builder().build();

    public static final class Builder {
        private @Nullable String model;
        private @Nullable String hardware;
        private @Nullable String build;
        private @Nullable String kvType;
        private @Nullable Double kvMib;
        private @Nullable Integer context;
        private @Nullable Double temperature;
        private @Nullable String command;
        private @Nullable Double drift;
        private ServerIdentity identity = ServerIdentity.UNKNOWN;

        public Builder withModel(@Nullable String value) {
            model = value;
            return this;
        }

        public Builder withHardware(@Nullable String value) {
            hardware = value;
            return this;
        }

        public Builder withBuild(@Nullable String value) {
            build = value;
            return this;
        }

        public Builder withKvType(@Nullable String value) {
            kvType = value;
            return this;
        }

        public Builder withKvMib(@Nullable Double value) {
            kvMib = value;
            return this;
        }

        public Builder withContext(@Nullable Integer value) {
            context = value;
            return this;
        }

        public Builder withTemperature(@Nullable Double value) {
            temperature = value;
            return this;
        }

        public Builder withCommand(@Nullable String value) {
            command = value;
            return this;
        }

        public Builder withDrift(@Nullable Double value) {
            drift = value;
            return this;
        }

        public Builder withIdentity(ServerIdentity value) {
            identity = value;
            return this;
        }

        public RunConditions build() {
            return new RunConditions(
                    model, hardware, build, kvType, kvMib, context, temperature, command, drift, identity);
        }
    }
}

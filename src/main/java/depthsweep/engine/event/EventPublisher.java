package depthsweep.engine.event;

import depthsweep.common.MessageSink;
import depthsweep.samplelog.entry.SampleId;
import depthsweep.samplelog.entry.SampleLogEntry.VariantEntry;
import depthsweep.server.StreamListener;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Publishes the events of one variant. */
public record EventPublisher(String variant, Consumer<SweepEvent> listener) implements MessageSink {
    public void publish(SweepEvent event) {
        listener.accept(event);
    }

    public void append(List<? extends VariantEntry> entries) {
        publish(new SweepEvent.EntriesAppended(variant, entries));
    }

    @Override
    public void print(String message) {
        publish(new SweepEvent.Notice(variant, message));
    }

    /** Publishes the start of request {@code id}, and returns the listener that publishes its stream. */
    public StreamListener startRequest(SampleId id) {
        publish(new SweepEvent.RequestStarted(id));
        return new StreamListener() {
            @Override
            public void onFirstResponse(long micros) {
                publish(new SweepEvent.ResponseStarted(id, micros));
            }

            @Override
            public void onOutput(long micros, String text, @Nullable Integer tokenCount) {
                publish(new SweepEvent.OutputReceived(id, micros, text, tokenCount));
            }
        };
    }
}

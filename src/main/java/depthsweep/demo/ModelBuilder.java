package depthsweep.demo;

import depthsweep.common.NumberFormats;
import depthsweep.demo.TinyModel.Layout;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Builds the metadata and tensors that llama.cpp requires for each layout. */
final class ModelBuilder {
    private static final int TRAINED_CONTEXT = 512 * NumberFormats.K;
    private static final int SLIDING_WINDOW = 512;
    private static final int FULL_ATTENTION_INTERVAL = 2;
    private static final int STATE_SIZE = 32;
    private static final int STATE_HEADS = 2;
    private static final int STATE_WIDTH = STATE_HEADS * STATE_SIZE;
    private static final int CONV_KERNEL = 4;
    private static final int FFN_EXPANSION = 2;
    private static final float LOGIT_SCALE = 8;

    private final GgufWriter gguf = new GgufWriter();
    private final Vocabulary vocabulary = new Vocabulary();
    private final Random random = new Random(1);
    private final TinyModel model;
    private final Layout layout;
    private final int width;

    ModelBuilder(TinyModel model) {
        this.model = model;
        layout = model.layout();
        width = model.heads() * model.headSize();
    }

    GgufWriter build() {
        addMetadata();
        vocabulary.writeTo(gguf);
        addMatrix("token_embd", width, vocabulary.getSize());
        for (int layer = 0; layer < model.layers(); layer++) {
            String block = "blk." + layer + ".";
            addNorm(block + "attn_norm", width);
            if (layout == Layout.HYBRID && (layer + 1) % FULL_ATTENTION_INTERVAL != 0) {
                addRecurrence(block);
            } else {
                addAttention(block);
            }
            addFeedForward(block);
        }
        addOutput();
        return gguf;
    }

    private void addMetadata() {
        String prefix = layout.architecture + ".";
        int headSize = model.headSize();
        gguf.put("general.architecture", layout.architecture);
        gguf.put("general.name", "tiny-" + layout.id);
        gguf.put("general.file_type", 0);
        gguf.put(prefix + "vocab_size", vocabulary.getSize());
        gguf.put(prefix + "context_length", TRAINED_CONTEXT);
        gguf.put(prefix + "block_count", model.layers());
        gguf.put(prefix + "embedding_length", width);
        gguf.put(prefix + "feed_forward_length", FFN_EXPANSION * width);
        gguf.put(prefix + "attention.head_count", model.heads());
        gguf.put(prefix + "attention.head_count_kv", 1);
        gguf.put(prefix + "attention.key_length", headSize);
        gguf.put(prefix + "attention.value_length", headSize);
        gguf.put(prefix + "attention.layer_norm_rms_epsilon", 1e-5f);
        gguf.put(prefix + "rope.dimension_count", headSize);
        gguf.put(prefix + "rope.freq_base", 1e6f);
        switch (layout) {
            case DENSE -> {}
            case WINDOW -> {
                gguf.put(prefix + "attention.sliding_window", SLIDING_WINDOW);
                gguf.put(prefix + "attention.sliding_window_pattern", FULL_ATTENTION_INTERVAL);
            }
            case HYBRID -> {
                gguf.putInts(prefix + "rope.dimension_sections", List.of(headSize / 4, headSize / 8, headSize / 8, 0));
                gguf.put(prefix + "full_attention_interval", FULL_ATTENTION_INTERVAL);
                gguf.put(prefix + "ssm.conv_kernel", CONV_KERNEL);
                gguf.put(prefix + "ssm.state_size", STATE_SIZE);
                gguf.put(prefix + "ssm.time_step_rank", STATE_HEADS);
                gguf.put(prefix + "ssm.inner_size", STATE_WIDTH);
                gguf.put(prefix + "ssm.group_count", 1);
            }
        }
    }

    private void addAttention(String block) {
        // The hybrid layout projects a gate along with each query.
        addMatrix(block + "attn_q", width, layout == Layout.HYBRID ? 2 * width : width);
        addMatrix(block + "attn_k", width, model.headSize());
        addMatrix(block + "attn_v", width, model.headSize());
        addMatrix(block + "attn_output", width, width);
        if (layout != Layout.DENSE) {
            addNorm(block + "attn_q_norm", model.headSize());
            addNorm(block + "attn_k_norm", model.headSize());
        }
    }

    private void addRecurrence(String block) {
        int qkvWidth = 2 * STATE_SIZE + STATE_WIDTH;
        addMatrix(block + "attn_qkv", width, qkvWidth);
        addMatrix(block + "attn_gate", width, STATE_WIDTH);
        addMatrix(block + "ssm_conv1d", CONV_KERNEL, qkvWidth);
        addMatrix(block + "ssm_alpha", width, STATE_HEADS);
        addMatrix(block + "ssm_beta", width, STATE_HEADS);
        addConstant(block + "ssm_dt.bias", STATE_HEADS, 1);
        // Negative, so that the state decays.
        addConstant(block + "ssm_a", STATE_HEADS, -1);
        addNorm(block + "ssm_norm", STATE_SIZE);
        addMatrix(block + "ssm_out", STATE_WIDTH, width);
    }

    private void addFeedForward(String block) {
        List<String> norms = switch (layout) {
            case DENSE -> List.of("ffn_norm");
            case WINDOW -> List.of("post_attention_norm", "ffn_norm", "post_ffw_norm");
            case HYBRID -> List.of("post_attention_norm");
        };
        norms.forEach(name -> addNorm(block + name, width));
        addMatrix(block + "ffn_gate", width, FFN_EXPANSION * width);
        addMatrix(block + "ffn_up", width, FFN_EXPANSION * width);
        addMatrix(block + "ffn_down", FFN_EXPANSION * width, width);
    }

    /** Non-text tokens have logits of 0, so a text token is always sampled and the output is valid UTF-8. */
    private void addOutput() {
        addNorm("output_norm", width);
        float[] weights = generateWeights(width, vocabulary.getSize());
        for (int i = 0; i < weights.length; i++) {
            weights[i] *= vocabulary.isText(i / width) ? LOGIT_SCALE : 0;
        }
        gguf.addTensor("output.weight", weights, width, vocabulary.getSize());
    }

    private void addMatrix(String name, int inputs, int outputs) {
        gguf.addTensor(name + ".weight", generateWeights(inputs, outputs), inputs, outputs);
    }

    /** Scaled so that multiplying by the matrix preserves the input's variance. */
    private float[] generateWeights(int inputs, int outputs) {
        float[] values = new float[inputs * outputs];
        double stdDev = 1 / Math.sqrt(inputs);
        for (int i = 0; i < values.length; i++) {
            values[i] = (float) (random.nextGaussian() * stdDev);
        }
        return values;
    }

    private void addNorm(String name, int length) {
        addConstant(name + ".weight", length, 1);
    }

    private void addConstant(String name, int length, float value) {
        float[] values = new float[length];
        Arrays.fill(values, value);
        gguf.addTensor(name, values, length);
    }
}

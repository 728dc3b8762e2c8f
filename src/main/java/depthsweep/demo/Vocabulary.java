package depthsweep.demo;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A SentencePiece vocabulary of bytes, characters and letter pairs, which can encode any text. */
final class Vocabulary {
    private static final int NORMAL = 1;
    private static final int UNKNOWN = 2;
    private static final int CONTROL = 3;
    private static final int BYTE = 6;
    private static final String SPACE = "\u2581";
    private static final String CHAT_TEMPLATE = "{% for message in messages %}"
            + "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}{% endfor %}"
            + "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

    private final List<String> pieces = new ArrayList<>(List.of("<unk>", "<s>", "<|im_end|>", "<|im_start|>"));
    private final List<Integer> types = new ArrayList<>(List.of(UNKNOWN, CONTROL, CONTROL, CONTROL));

    Vocabulary() {
        for (int value = 0; value < 256; value++) {
            pieces.add("<0x%02X>".formatted(value));
            types.add(BYTE);
        }
        pieces.add(SPACE);
        for (char first = '!'; first <= '~'; first++) {
            pieces.add(String.valueOf(first));
            if (Character.isLetter(first)) {
                pieces.add(SPACE + first);
            }
            for (char second = 'a'; Character.isLowerCase(first) && second <= 'z'; second++) {
                pieces.addAll(List.of("" + first + second, SPACE + first + second));
            }
        }
        types.addAll(Collections.nCopies(pieces.size() - types.size(), NORMAL));
    }

    int getSize() {
        return pieces.size();
    }

    /** Returns false for control and byte tokens. */
    boolean isText(int token) {
        return types.get(token) == NORMAL;
    }

    void writeTo(GgufWriter gguf) {
        gguf.put("tokenizer.ggml.model", "llama");
        gguf.putStrings("tokenizer.ggml.tokens", pieces);
        // The tokenizer merges the highest-scoring pair first, so longer pieces take priority.
        List<Float> scores =
                pieces.stream().map(piece -> (float) piece.length()).toList();
        gguf.putFloats("tokenizer.ggml.scores", scores);
        gguf.putInts("tokenizer.ggml.token_type", types);
        gguf.put("tokenizer.ggml.unknown_token_id", 0);
        gguf.put("tokenizer.ggml.bos_token_id", 1);
        gguf.put("tokenizer.ggml.eos_token_id", 2);
        gguf.put("tokenizer.ggml.add_bos_token", true);
        gguf.put("tokenizer.chat_template", CHAT_TEMPLATE);
    }
}

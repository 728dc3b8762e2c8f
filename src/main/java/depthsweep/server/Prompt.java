package depthsweep.server;

import java.util.Arrays;
import org.apache.commons.lang3.ArrayUtils;

/** The input of a request, as token ids or text. */
public sealed interface Prompt {
    record Tokens(int[] ids) implements Prompt {
        @Override
        public boolean equals(Object other) {
            return other instanceof Tokens tokens && Arrays.equals(ids, tokens.ids);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(ids);
        }
    }

    record Text(String text) implements Prompt {}

    /** This prompt with about one more token. */
    default Prompt withExtraToken() {
        return switch (this) {
            case Tokens(int[] ids) -> new Tokens(ArrayUtils.add(ids, ids.length == 0 ? 0 : ids[0]));
            case Text(String text) -> new Text(text + " a");
        };
    }

    default Object toJsonValue() {
        return switch (this) {
            case Tokens tokens -> tokens.ids();
            case Text text -> text.text();
        };
    }

    /** Appends {@code suffix}, which must be of the same type. */
    default Prompt plus(Prompt suffix) {
        return switch (this) {
            case Tokens(int[] ids) -> new Tokens(ArrayUtils.addAll(ids, ((Tokens) suffix).ids()));
            case Text(String text) -> new Text(text + ((Text) suffix).text());
        };
    }
}

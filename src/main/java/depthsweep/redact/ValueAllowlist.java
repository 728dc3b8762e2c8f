package depthsweep.redact;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The values that may be stored and printed. Any other value is treated as a secret. */
public final class ValueAllowlist {
    /** Booleans, and the dummy keys commonly used with a server without authentication. */
    private static final Pattern NO_CREDENTIAL =
            Pattern.compile("(?i)|0|1|true|false|on|off|yes|no|none|null|empty|dummy|ollama|lm-?studio|not-needed");

    private static final Pattern VARIABLE_REFERENCE =
            Pattern.compile("(?:(?i:bearer|basic) )?(?:\\$[A-Z_]+\\d?|\\$\\{\\w{1,40}}|%[A-Z_]+%)");

    /** Numbers too short for a key, versions, ranges, KV and tensor types, devices and loopback addresses. */
    private static final Pattern LITERAL = Pattern.compile("(?ix)"
            + "[-+]?(?:\\d{1,7}(?:\\.\\d{1,9})?|\\.\\d{1,9})(?:e[-+]?\\d{1,2})?(?:[kmgt]i?b?|ms|s|min|h|%)?"
            + "|(?:(?:localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[::1?]|::1?|\\d{1,5}|\\{port}|port)(?:[-:]|$)){1,3}"
            + "|\\W{1,4}" + "|v?\\d{1,3}\\.\\d{1,3}\\.\\d{1,3}"
            + "|(?:b?f|fp|b?float|int|i?q|tq|turbo|nvfp|mxfp)\\d{1,2}(?:_[a-z0-9]{1,4}){0,2}"
            + "|(?:cpu|gpu|cuda|rocm|hip|vulkan|sycl|metal|mtl|mps|xpu):?\\d{0,2}");

    private static final Set<String> KEYWORDS = Set.of("""
            auto all default enabled disabled low medium high half debug info warn warning error host unlimited get post put delete
            serve server run exec sudo env sh bash python python3 docker podman numactl taskset nice
            llama llama-server llama-swap vllm sglang mlx_lm.server start stop restart reload flushall flushdb
            """.split("\\s+"));

    /** Names whose value is kept whatever its shape: models, devices, revisions and the shell's own variables. */
    private static final Pattern OPAQUE_SETTING = Pattern.compile("""
            (?x) m|md|hf|hfr|hff|hfd|hfrd|ot|otd|override_tensor|cp|classpath|alias|tokenizer|chat_template|grammar
            |cpu_mask|term|lang|language|lc_[a-z]+|ls_colors
            |(?:\\w+_)?(?:model|model_name|model_path|model_id|model_draft|hf_repo|hf_file|visible_devices|revision|commit)
            """);

    /** Names whose value is kept if it is a word sequence, by whole name, by prefix or by last word. */
    private static final Pattern WORD_SETTING = Pattern.compile("""
            (?x) sm|ts|dev|devd|fa|numa|pooling|samplers|sampler_seq|sampling_seq|override_kv|rope_scaling|tensor_split
            |grammar|stop|dry_sequence_breakers?|reverse_prompt|logit_bias|quantization|task|runner|role|action|seed
            |rm|it|name|network|ipc|gpus|runtime|entrypoint|platform|volume|group_add|cap_add|security_opt|ulimit
            |exec|sudo|env|nohup|time|serve|run|start|restart|accept|xx
            |(?:ggml|omp|kmp|gomp|mkl|cuda|hip|hsa|nccl|pytorch|xdg)_\\w+
            |(?:\\w+_)?(?:backend|parser|format|type|dtype|mode|devices?|level|policy|method|algorithm|strategy|layout
                |effort|template|impl|prefix|version|file|path|dir|size|bytes|base|theta|timeout|port
                |(?:eos|bos|pad|unk|stop|start|end)_token)
            """);

    private static final Pattern CREDENTIAL_WORD = Pattern.compile(
            "(?:^|_)(?:[a-z]*(?:key|token|secret|password|passwd"
                    + "|passphrase|credential)|keys|credentials|pass|pw|pat|auth|authorization|cookie|hft|(?<=_)pwd|pin$|otp|login|(?<=_)code$)\\d*(?:_|$)");

    /** A credential word that only qualifies something else, as in {@code --api-key-file} and {@code eos_token}. */
    private static final Pattern QUALIFIED_CREDENTIAL_WORD =
            Pattern.compile("_(?:file|path|dir|sock|ids?|size|count|num|budget|limit|len|length|type|mode)$|keyfile$"
                    + "|(?:^|_)(?:eos|bos|pad|unk|stop|start|end|max|min|per|num|total)_token$");

    private static final Pattern FILE_NAME =
            Pattern.compile("(?i)[^\\s=@;&|?]+\\.(?:gguf|safetensors|bin|jsonl?|ya?ml|toml"
                    + "|ini|txt|log|jinja2?|gbnf|pem|crt|sh|py|jar|exe|bat|cmd|ps1|so|dll|dylib)");

    /** The first segment is restricted because a Base64 key can begin with a slash. */
    private static final Pattern ROOTED_PATH = Pattern.compile(
            "(?:~|~\\{home}|\\.\\.?|[A-Za-z]:|/[a-z][a-z0-9_.-]{0,15}|/Users|/Volumes)(?:[/\\\\][^\\s=&|?]*)?");

    /** Also a repository, a container image or a media type. */
    private static final Pattern RELATIVE_PATH = Pattern.compile("[\\w.:${}-]*+[/\\\\][\\w.:${}/\\\\-]*+");

    private static final Pattern NON_ALPHANUMERIC = Pattern.compile("[^A-Za-z0-9]+");

    /** At most four syllable groups, as in SmolLM2 or 8x7B, and no hexadecimal identifier. */
    private static final Pattern WORD = Pattern.compile(
            "(?=.{1,15}$)(?!(?=.*\\d)(?=.*[a-fA-F])\\p{XDigit}{8,}$)" + "(?>[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\\d++){1,4}");

    private ValueAllowlist() {}

    /** {@code name} is the variable, flag or field that has this {@code value}, and is empty for a positional word. */
    static boolean isAllowed(String name, String value) {
        if (isBooleanOrDummy(value) || VARIABLE_REFERENCE.matcher(value).matches()) {
            return true;
        }
        if (value.contains("://")) {
            return false;
        }
        if (FILE_NAME.matcher(value).matches()) {
            return true;
        }
        if (isCredentialName(name)) {
            return false;
        }
        String setting = normalizeName(name.substring(name.lastIndexOf('.') + 1));
        if (Stream.of(value.split(",", -1)).allMatch(ValueAllowlist::isLiteral)
                || ROOTED_PATH.matcher(value).matches()
                || OPAQUE_SETTING.matcher(setting).matches()) {
            return true;
        }
        // An at sign may follow user:password, and an unknown variable may hold user/password.
        boolean isVariable = name.matches("[A-Z][A-Z0-9_]+");
        return !value.contains("@")
                && isWordSequence(value)
                && (WORD_SETTING.matcher(setting).matches() || (!isVariable && isPathOfWords(value)));
    }

    private static boolean isPathOfWords(String value) {
        String unspaced = value.replaceAll(" (?=\\w)", "_");
        return RELATIVE_PATH.matcher(value).matches()
                || (ROOTED_PATH.matcher(unspaced).matches()
                        && FILE_NAME.matcher(unspaced).matches());
    }

    static boolean isBooleanOrDummy(String value) {
        return NO_CREDENTIAL.matcher(value).matches();
    }

    private static boolean isLiteral(String item) {
        return LITERAL.matcher(item).matches()
                || isBooleanOrDummy(item)
                || KEYWORDS.contains(item.toLowerCase(Locale.ROOT));
    }

    /** Whether {@code name} declares a credential, in which case even a number or a keyword is hidden. */
    static boolean isCredentialName(String name) {
        String words = normalizeName(name);
        return CREDENTIAL_WORD.matcher(words).find()
                && !QUALIFIED_CREDENTIAL_WORD.matcher(words).find();
    }

    /** Whether {@code text} consists of words, numbers and punctuation, unlike a generated key. */
    public static boolean isWordSequence(String text) {
        return NON_ALPHANUMERIC
                .splitAsStream(text)
                .allMatch(run -> run.isEmpty() || WORD.matcher(run).matches());
    }

    /** Converts {@code --api-key}, {@code apiKey} and {@code API_KEY} to {@code api_key}. */
    private static String normalizeName(String name) {
        return name.replaceAll("(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+", "_")
                .replaceFirst("^_", "")
                .toLowerCase(Locale.ROOT);
    }
}

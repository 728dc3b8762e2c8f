package depthsweep.common;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.UnaryOperator;

/** An error that the user can fix. The message names the cause and the fix, and is printed without a stack trace. */
public class UserException extends RuntimeException {
    public UserException(String message) {
        super(message);
    }

    public UserException(String message, Throwable cause) {
        super(message, cause);
    }

    /** For example {@code ofFile("write", path, e, "Choose another --out.")}. */
    public static UserException ofFile(String verb, Path path, IOException cause, String hint) {
        String message = "Cannot " + verb + " " + HomeDirectory.abbreviate(path) + ": " + describeCause(cause);
        return new UserException(message + ". " + hint, cause);
    }

    public UserException mapMessage(UnaryOperator<String> mapper) {
        return new UserException(mapper.apply(String.valueOf(getMessage())), this);
    }

    /** Describes {@code cause} without its path. */
    public static String describeCause(IOException cause) {
        return switch (cause) {
            case NoSuchFileException _ -> "no such file or directory";
            case AccessDeniedException _ -> "permission denied";
            case FileAlreadyExistsException _ -> "a file already exists at that path";
            case FileSystemException e when e.getReason() != null -> e.getReason();
            default -> String.valueOf(cause.getMessage());
        };
    }
}

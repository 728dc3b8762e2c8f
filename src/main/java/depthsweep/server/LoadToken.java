package depthsweep.server;

/**
 * A value that changes when the server loads a model.
 *
 * @param uniquePerProcess an unchanged value proves that the server was not restarted
 */
public record LoadToken(String value, boolean uniquePerProcess) {}

package io.trino.plugin.icebergmv.sandbox;

import picocli.CommandLine;

import java.nio.file.FileSystemException;

public final class Commands
{
    private Commands() {}

    public static int execute(Object command, String[] arguments)
    {
        return new CommandLine(command)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, commandLine, _) -> {
                    commandLine.getErr().println(switch (failure) {
                        case SandboxException _ -> failure.getMessage();
                        case FileSystemException _ -> "Cannot use %s (%s)".formatted(failure.getMessage(), failure.getClass().getSimpleName());
                        default -> throw failure;
                    });
                    return 1;
                })
                .execute(arguments);
    }
}

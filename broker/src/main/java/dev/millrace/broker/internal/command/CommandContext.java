package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.step.EngineStatus;
import java.util.random.RandomGenerator;

/**
 * What every handler may use, through its {@link Call}. A handler that needs another part of the
 * engine is given that part when its family is installed.
 *
 * @param isCluster whether the broker is a cluster, or a replica in one
 */
public record CommandContext(
    Keyspace keyspace,
    Settings settings,
    RandomGenerator random,
    EngineStatus status,
    StepMemory memory,
    Blocker blocker,
    boolean isCluster) {}

package dev.millrace.client;

import java.util.function.BooleanSupplier;

/**
 * A worker or a listener, as the client that closes it sees it.
 *
 * @param beginClose begins to close it without waiting, so that many can wind down at once
 * @param ownsCurrentThread whether the caller is users' code that it runs, and that closing would
 *     wait for
 */
record BackgroundTask(
    boolean isWorker, Runnable beginClose, Runnable close, BooleanSupplier ownsCurrentThread) {}

/**
 * Redis's RDB format: the payloads of {@code DUMP}, the import of a file and its export. Only
 * {@link dev.millrace.broker.internal.rdb.RdbCommands} is loaded until one of them is used.
 */
@NullMarked
package dev.millrace.broker.internal.rdb;

import org.jspecify.annotations.NullMarked;

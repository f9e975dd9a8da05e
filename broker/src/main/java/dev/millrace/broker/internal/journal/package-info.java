/** Keeps the engine's records in order and says when each is durable. Records are opaque here. */
@NullMarked
package dev.millrace.broker.internal.journal;

import org.jspecify.annotations.NullMarked;

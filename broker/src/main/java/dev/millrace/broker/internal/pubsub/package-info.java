/** Channels, patterns and keyspace notifications. */
@NullMarked
package dev.millrace.broker.internal.pubsub;

import org.jspecify.annotations.NullMarked;

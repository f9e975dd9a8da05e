/** Channels, patterns and keyspace notifications. */
@NullMarked
package dev.millrace.broker.pubsub;

import org.jspecify.annotations.NullMarked;

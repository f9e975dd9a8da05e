/**
 * The data structures that values and the keyspace are built from. They fork cheaply, and know
 * nothing of databases or commands.
 */
@NullMarked
package dev.millrace.broker.internal.collection;

import org.jspecify.annotations.NullMarked;

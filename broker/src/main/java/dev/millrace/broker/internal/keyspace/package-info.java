/** The databases: keys, their deadlines, and the one place where a change is announced. */
@NullMarked
package dev.millrace.broker.internal.keyspace;

import org.jspecify.annotations.NullMarked;

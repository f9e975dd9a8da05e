/** The databases: keys, their deadlines, and the one place where a change is announced. */
@NullMarked
package dev.millrace.broker.keyspace;

import org.jspecify.annotations.NullMarked;

/** The engine's lock, and the making and awaiting of the threads of brokers and servers. */
@NullMarked
package dev.millrace.broker.internal.thread;

import org.jspecify.annotations.NullMarked;

/** Making and awaiting the threads of brokers and servers. */
@NullMarked
package dev.millrace.broker.internal.thread;

import org.jspecify.annotations.NullMarked;

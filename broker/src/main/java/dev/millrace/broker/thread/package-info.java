/** Making and awaiting the threads of brokers and servers. */
@NullMarked
package dev.millrace.broker.thread;

import org.jspecify.annotations.NullMarked;

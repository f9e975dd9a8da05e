/** All that the broker knows of BullMQ, which otherwise is an ordinary Redis client to it. */
@NullMarked
package dev.millrace.broker.internal.bullmq;

import org.jspecify.annotations.NullMarked;

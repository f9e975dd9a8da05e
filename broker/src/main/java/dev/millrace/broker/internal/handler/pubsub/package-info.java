/** The commands that publish messages and subscribe to channels. */
@NullMarked
package dev.millrace.broker.internal.handler.pubsub;

import org.jspecify.annotations.NullMarked;

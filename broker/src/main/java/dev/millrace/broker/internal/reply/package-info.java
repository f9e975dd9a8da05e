/** Where handlers write their replies, whatever the caller speaks. */
@NullMarked
package dev.millrace.broker.internal.reply;

import org.jspecify.annotations.NullMarked;

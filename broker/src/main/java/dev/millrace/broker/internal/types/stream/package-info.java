/** The stream value: its entries, consumer groups and receipts for idempotent adding. */
@NullMarked
package dev.millrace.broker.internal.types.stream;

import org.jspecify.annotations.NullMarked;

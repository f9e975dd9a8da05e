/** The journal on local disk: Chronicle Queue segments, snapshots, group commit and recovery. */
@NullMarked
package dev.millrace.broker.internal.journal.chronicle;

import org.jspecify.annotations.NullMarked;

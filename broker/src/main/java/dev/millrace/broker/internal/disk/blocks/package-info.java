/** The append-only files that hold blocks: writing, reading, and freeing them. */
@NullMarked
package dev.millrace.broker.internal.disk.blocks;

import org.jspecify.annotations.NullMarked;

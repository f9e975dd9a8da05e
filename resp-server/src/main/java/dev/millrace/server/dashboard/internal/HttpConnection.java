package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.INTERNAL_SERVER_ERROR;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.BrokerException;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import io.netty.handler.codec.http.HttpUtil;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One browser or scraper connection. It serves one request at a time, on a worker, so that its
 * event loop never waits for the broker.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class HttpConnection extends SimpleChannelInboundHandler<FullHttpRequest> {
  private static final String LOGGER_NAME = "dev.millrace.server.dashboard.Dashboard";

  private static final int MAX_LINE_BYTES = 16 * 1024;
  private static final int MAX_HEADER_BYTES = 32 * 1024;
  private static final int MAX_BODY_BYTES = 1024 * 1024;
  private static final int CHUNK_BYTES = 8 * 1024;

  /** The limit on the request bodies and responses of all connections together. */
  private static final long MAX_HELD_BYTES =
      Math.max(2 << 20, Runtime.getRuntime().maxMemory() / 64);

  /**
   * A smaller body or response is exempt from that limit, so that a health check is always
   * answered.
   */
  private static final int SMALL_BYTES = 8 * 1024;

  /** How long a client has to read a response and send the whole of its next request. */
  private static final long TIMEOUT_SECONDS = 30;

  private final SocketChannel channel;
  private final RequestRouter site;
  private final Executor workers;
  private final AtomicLong allHeldBytes;

  // Used by the event loop.
  private @Nullable Future<?> deadline;
  private boolean serving;
  private long arrivingBytes;

  HttpConnection(
      SocketChannel channel, RequestRouter site, Executor workers, AtomicLong allHeldBytes) {
    this.allHeldBytes = allHeldBytes;
    this.channel = channel;
    this.site = site;
    this.workers = workers;
  }

  void install() {
    channel
        .pipeline()
        .addLast(
            new HttpServerCodec(MAX_LINE_BYTES, MAX_HEADER_BYTES, CHUNK_BYTES),
            new HttpServerKeepAliveHandler(),
            new BodyCounter(),
            new HttpObjectAggregator(MAX_BODY_BYTES),
            this);
  }

  /** Any thread may call. */
  private void respond(FullHttpResponse wanted) {
    FullHttpResponse response =
        hasRoom(wanted.content().readableBytes())
            ? wanted
            : Responses.text(SERVICE_UNAVAILABLE, "The dashboard is busy with large requests.\n");
    long bytes = response.content().readableBytes();
    allHeldBytes.addAndGet(bytes);
    onLoop(
        () -> {
          startDeadline();
          channel
              .writeAndFlush(response)
              .addListener(
                  written -> {
                    allHeldBytes.addAndGet(-bytes);
                    serving = false;
                  });
        });
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    startDeadline();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    allHeldBytes.addAndGet(-arrivingBytes);
    arrivingBytes = 0;
    cancelDeadline();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    // The message may quote the request, and with it a password.
    LoggerFactory.getLogger(LOGGER_NAME).debug("Closing a connection on {}", cause.getClass());
    channel.close();
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, FullHttpRequest http) {
    if (serving) {
      // No browser pipelines, and queued requests would need a bound.
      channel.close();
      return;
    }
    serving = true;
    cancelDeadline();
    try {
      Request request = new Request(http, channel);
      long bodyBytes = arrivingBytes;
      arrivingBytes = 0;
      workers.execute(
          () -> {
            allHeldBytes.addAndGet(-bodyBytes);
            serve(request);
          });
    } catch (HttpError refusal) {
      FullHttpResponse response = refusal.toResponse();
      HttpUtil.setKeepAlive(response, false);
      respond(response);
    }
  }

  private void serve(Request request) {
    try {
      if (channel.isOpen()) {
        respond(site.answer(request));
      }
    } catch (HttpError refusal) {
      respond(refusal.toResponse(request));
    } catch (BrokerException error) {
      respond(HttpError.of(error).toResponse(request));
    } catch (RuntimeException | VirtualMachineError failure) {
      LoggerFactory.getLogger(LOGGER_NAME).error("A dashboard request failed", failure);
      respond(
          Responses.text(
              INTERNAL_SERVER_ERROR, "The request failed. The server's log has the cause.\n"));
    }
  }

  private boolean hasRoom(long ownBytes) {
    return ownBytes <= SMALL_BYTES || allHeldBytes.get() < MAX_HELD_BYTES;
  }

  private void onLoop(Runnable action) {
    try {
      channel.eventLoop().execute(action);
    } catch (RejectedExecutionException closing) {
      // The loop has closed the channel, so nobody is left to tell.
    }
  }

  private void startDeadline() {
    if (channel.isOpen()) {
      deadline = channel.eventLoop().schedule(() -> channel.close(), TIMEOUT_SECONDS, SECONDS);
    }
  }

  private void cancelDeadline() {
    if (deadline != null) {
      deadline.cancel(false);
    }
  }

  /** Counts a body as it arrives, which is before anybody has signed in. */
  private final class BodyCounter extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof HttpContent piece) {
        int bytes = piece.content().readableBytes();
        if (!channel.isOpen() || !hasRoom(arrivingBytes + bytes)) {
          piece.release();
          channel.close();
          return;
        }
        arrivingBytes += bytes;
        allHeldBytes.addAndGet(bytes);
      }
      context.fireChannelRead(message);
    }
  }
}

package io.wakeline.cdc.logger.internal.requests;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import io.wakeline.cdc.logger.spi.LoadRequest;
import java.util.List;

/** A request to the holder of the log's lock. Every request is idempotent. */
public sealed interface Request {
    void write(ByteWriter out);

    static Request read(ByteReader in) {
        String kind = in.readText();
        return switch (kind) {
            case "register" -> new Register(RegistrationBook.readRegistration(in));
            case "move" -> new Move(in.readText(), CaptureRegistration.Status.valueOf(in.readText()));
            case "reload" -> new Reload(in.readAll(() -> TablePattern.parse(in.readText())));
            case "cancel" -> new Cancel(in.readAll(() -> TablePattern.parse(in.readText())));
            case "load for" -> new LoadFor(LoadRequest.readFrom(in));
            case "catch up" -> new CatchUp(CatchUp.Demand.EVERY_TABLE);
            case "barrier" -> new CatchUp(CatchUp.Demand.WHAT_IS_CAPTURED);
            case "switch" -> new SwitchFiles();
            case "purge" -> new Purge(in.readVarint());
            default -> throw new WakelineException("The running logger does not know the request '" + kind + "'");
        };
    }

    record Register(CaptureRegistration registration) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.writeText("register");
            RegistrationBook.write(registration, out);
        }
    }

    record Move(String registration, CaptureRegistration.Status status) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.writeText("move");
            out.writeText(registration);
            out.writeText(status.name());
        }
    }

    /** Reloads these tables, or all tables if the list is empty. */
    record Reload(List<TablePattern> tables) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.writeText("reload");
            out.writeAll(tables, table -> out.writeText(table.toString()));
        }
    }

    record Cancel(List<TablePattern> tables) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.writeText("cancel");
            out.writeAll(tables, table -> out.writeText(table.toString()));
        }
    }

    /** A consumer's load request. It is posted, and gets no answer. */
    record LoadFor(LoadRequest request) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.writeText("load for");
            request.writeTo(out);
        }
    }

    /** Answered once a barrier has come through. */
    record CatchUp(Demand demand) implements Request {
        /** Whether the request fails if a registered table cannot be captured. */
        public enum Demand {
            EVERY_TABLE,
            WHAT_IS_CAPTURED
        }

        @Override
        public void write(ByteWriter out) {
            out.writeText(demand == Demand.EVERY_TABLE ? "catch up" : "barrier");
        }
    }

    /** Refused until every named consumer has passed this transaction. */
    record Purge(long transaction) implements Request {
        @Override
        public void write(ByteWriter out) {
            out.writeText("purge");
            out.writeVarint(transaction);
        }
    }

    record SwitchFiles() implements Request {
        @Override
        public void write(ByteWriter out) {
            out.writeText("switch");
        }
    }
}

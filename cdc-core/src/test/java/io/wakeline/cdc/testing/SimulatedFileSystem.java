package io.wakeline.cdc.testing;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.Set;

/** The paths of a {@link SimulatedDisk}. Their names are worked out by ordinary paths, which never touch a file. */
final class SimulatedFileSystem extends FileSystem {
    private final SimulatedDisk disk;
    private final SimulatedProvider provider;

    SimulatedFileSystem(SimulatedDisk disk) {
        this.disk = disk;
        this.provider = new SimulatedProvider(disk);
    }

    private final class Name implements InvocationHandler {
        private final Path plain;

        Name(Path plain) {
            this.plain = plain;
        }

        FileSystem fileSystem() {
            return SimulatedFileSystem.this;
        }

        @Override
        public Object invoke(Object path, Method method, Object[] arguments)
                throws ReflectiveOperationException, IOException {
            Name other = arguments != null && arguments[0] instanceof Proxy proxy
                    ? (Name) Proxy.getInvocationHandler(proxy)
                    : null;
            return switch (method.getName()) {
                case "getFileSystem" -> fileSystem();
                case "equals" -> other != null && other.fileSystem().equals(fileSystem()) && other.plain.equals(plain);
                case "hashCode" -> plain.hashCode() + (int) disk.number;
                case "toRealPath" -> disk.find(plain.toString()) == null ? null : path;
                case "toFile" -> throw new UnsupportedOperationException();
                default -> {
                    Object result = method.invoke(plain, other == null ? arguments : new Object[] {other.plain});
                    yield result instanceof Path name ? wrap(name) : result;
                }
            };
        }
    }

    private Path wrap(Path plain) {
        return (Path) Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Path.class}, new Name(plain));
    }

    @Override
    public Path getPath(String first, String... more) {
        return wrap(Path.of(first, more));
    }

    @Override
    public FileSystemProvider provider() {
        return provider;
    }

    @Override
    public void close() {}

    @Override
    public boolean isOpen() {
        return true;
    }

    @Override
    public boolean isReadOnly() {
        return false;
    }

    @Override
    public String getSeparator() {
        return "/";
    }

    @Override
    public Set<String> supportedFileAttributeViews() {
        return Set.of("basic");
    }

    @Override
    public Iterable<Path> getRootDirectories() {
        throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<FileStore> getFileStores() {
        throw new UnsupportedOperationException();
    }

    @Override
    public PathMatcher getPathMatcher(String pattern) {
        throw new UnsupportedOperationException();
    }

    @Override
    public UserPrincipalLookupService getUserPrincipalLookupService() {
        throw new UnsupportedOperationException();
    }

    @Override
    public WatchService newWatchService() {
        throw new UnsupportedOperationException();
    }
}

"""The extension still has all that was released: see docs/compatibility.md. The list only grows."""

from command import ROOT

DESCRIBE = """
foreach ([new ReflectionExtension('stackmill'), new ReflectionExtension('excimer')] as $extension) {
    $functions = $extension->getFunctions();
    foreach ($extension->getClasses() as $class) {
        foreach ($class->getInterfaceNames() as $interface) echo "$class->name implements $interface\\n";
        foreach ($class->getMethods() as $method) $functions["$class->name::$method->name"] = $method;
    }
    foreach ($functions as $name => $function) {
        echo "$name()\\n";
        foreach ($function->getParameters() as $parameter) echo "$name() $parameter\\n";
    }
    foreach ($extension->getConstants() as $name => $value) echo "$name = $value\\n";
    foreach ($extension->getINIEntries() as $name => $value) echo "$name\\n";
}
"""


def test_functions_classes_constants_and_settings(php):
    released = set((ROOT / "tests/released/php.txt").read_text().splitlines())
    offered = set(php("-r", DESCRIBE).lines)
    assert not released - offered, "what was released must stay"
    assert not offered - released, "add what is new to tests/released/php.txt"

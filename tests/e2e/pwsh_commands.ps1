# For each source in a JSON file: whether it parses, and its commands. Nothing is run.
using namespace System.Management.Automation.Language
param($Path)

function Describe($Element) {
    if ($Element -is [CommandParameterAst]) { "-$($Element.ParameterName)" }
    elseif ($Element -is [StringConstantExpressionAst]) { $Element.Value }
    else { '?' }
}

foreach ($source in [IO.File]::ReadAllText($Path) | ConvertFrom-Json -DateKind String) {
    $errors = $null
    $tree = [Parser]::ParseInput($source, [ref]$null, [ref]$errors)
    $commands = @(foreach ($command in $tree.FindAll({ $args[0] -is [CommandAst] }, $true)) {
        , @(foreach ($element in $command.CommandElements) { Describe $element })
    })
    ConvertTo-Json -Compress -Depth 4 -EscapeHandling EscapeNonAscii @{ valid = -not $errors; commands = $commands }
}

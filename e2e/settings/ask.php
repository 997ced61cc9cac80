<?php
// Runs a tool loop with the client that its arguments make: the file to load, and an expression.

require $argv[1];
$client = eval("return $argv[2];");

function ask($client, array $request): array
{
    if ($client instanceof GuzzleHttp\Client) {
        return json_decode($client->post('chat/completions', ['json' => $request])->getBody(), true);
    }
    return $client->chat()->create($request)->toArray();
}

$properties = ['city' => ['type' => 'string'], 'days' => ['type' => 'integer']];
$parameters = ['type' => 'object', 'properties' => $properties, 'required' => ['city']];
$tools = [
    ['name' => 'sky.weather', 'parameters' => $parameters],
    // PHP writes an empty object as `[]`, which providers refuse.
    ['name' => 'clock', 'parameters' => ['type' => 'object', 'properties' => []]],
];
$request = [
    'model' => 'gpt-5',
    'messages' => [['role' => 'user', 'content' => 'Is it dry?']],
    'tools' => array_map(fn ($tool) => ['type' => 'function', 'function' => $tool], $tools),
];
$request['messages'][] = $message = ask($client, $request)['choices'][0]['message'];
foreach ($message['tool_calls'] as $call) {
    $arguments = json_decode($call['function']['arguments'], true, flags: JSON_THROW_ON_ERROR);
    $result = "4 C in {$arguments['city']} for {$arguments['days']} days";
    $request['messages'][] = ['role' => 'tool', 'tool_call_id' => $call['id'], 'content' => $result];
}
echo ask($client, $request)['choices'][0]['message']['content'];

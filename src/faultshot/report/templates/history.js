function showTrends() {}
function showWaterfall() {}
